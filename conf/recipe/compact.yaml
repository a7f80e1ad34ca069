defaults: [short, for_model/short_compact, _self_]
