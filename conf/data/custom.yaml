defaults: [common]

name: custom
