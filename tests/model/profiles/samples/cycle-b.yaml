version: 1
extends: ../samples/cycle-a.yaml
