defaults: [recipe]

components: [ema, pyconv, cisba, soft_nms]
