---
{apiVersion: example.org/v2, kind: Pot, metadata: {name: pot}, spec: {heat: 900}}
