version: 1
extends: version-1.yaml
limits: {max_inline: 64}
