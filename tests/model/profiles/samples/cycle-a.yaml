version: 1
extends: cycle-b.yaml
