defaults: [recipe]

components: [fusion_faster, sca, bifpn]
