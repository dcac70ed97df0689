apiVersion: v2
name: kiln-operator
version: 1.9.4
