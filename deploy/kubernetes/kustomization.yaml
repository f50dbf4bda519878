# Needs a Kafka cluster, KEDA for scaling on lag, and a secret named unbarb with UNBARB_API_KEYS.
# The review queue needs a PostgreSQL database, and a second secret. Without it, nothing is queued.
#   kubectl create secret generic unbarb-review \
#     --from-literal=url=postgresql://USER:PASSWORD@HOST/DATABASE --from-literal=moderator-keys=NAME:KEY
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [extract.yaml, stages.yaml, server.yaml, scaling.yaml]

images:
  - {name: unbarb, newTag: 0.1.0}  # add newName: with your registry

configMapGenerator:
  - name: unbarb
    literals:
      # KEDA looks this name up from its own namespace, so it must be a full one. So must the names
      # that the brokers advertise.
      - UNBARB_KAFKA=kafka.default.svc.cluster.local:9092

patches:
  - {path: pod.yaml, target: {kind: Deployment}}

replacements:
  - source: {kind: ConfigMap, name: unbarb, fieldPath: data.UNBARB_KAFKA}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.bootstrapServers]
