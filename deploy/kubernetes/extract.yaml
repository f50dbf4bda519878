# Delivers the example feed once. For a live source, make this a Deployment of one replica, with
# --state on a persistent volume.
apiVersion: batch/v1
kind: Job
metadata: {name: unbarb-extract}
spec:
  template:
    spec:
      restartPolicy: OnFailure
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true}
      containers:
        - name: unbarb
          image: unbarb
          args: [extract, examples/feed.jsonl, --source, example]
          envFrom:
            - configMapRef: {name: unbarb}
            - secretRef: {name: unbarb}
