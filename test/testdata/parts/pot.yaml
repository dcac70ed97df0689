---
{apiVersion: example.org/v1, kind: Pot, metadata: {name: pot}, spec: {heat: 900}}
