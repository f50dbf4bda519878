apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: unbarb-classify}
spec:
  scaleTargetRef: {name: unbarb-classify}
  minReplicaCount: 1
  maxReplicaCount: 12  # one for each partition
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: set-in-kustomization
        consumerGroup: unbarb.posts.classify
        topic: posts.raw
        lagThreshold: "10000"
        offsetResetPolicy: earliest
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: unbarb-neutralize}
spec:
  scaleTargetRef: {name: unbarb-neutralize}
  minReplicaCount: 1
  maxReplicaCount: 12  # one for each partition
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: set-in-kustomization
        consumerGroup: unbarb.posts.neutralize
        topic: posts.scored
        lagThreshold: "10000"
        offsetResetPolicy: earliest
