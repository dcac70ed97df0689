apiVersion: v2
name: stile
description: Runs stile's update plans in the cluster, and plans each new release of the platform
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy is served from 1.30 on.
kubeVersion: ">=1.30.0-0"
