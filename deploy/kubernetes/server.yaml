apiVersion: apps/v1
kind: Deployment
metadata: {name: unbarb-serve}
spec:
  selector:
    matchLabels: {app: unbarb, stage: serve}
  template:
    metadata:
      labels: {app: unbarb, stage: serve}
    spec:
      containers:
        - name: unbarb
          args: [serve, --host, 0.0.0.0]
          env:
            - name: UNBARB_REVIEW
              valueFrom:
                secretKeyRef: {name: unbarb-review, key: url, optional: true}
            - name: UNBARB_MODERATOR_KEYS
              valueFrom:
                secretKeyRef: {name: unbarb-review, key: moderator-keys, optional: true}
          ports: [{name: http, containerPort: 8080}]
          readinessProbe:
            httpGet: {path: /healthz, port: http}
---
apiVersion: v1
kind: Service
metadata: {name: unbarb}
spec:
  selector: {app: unbarb, stage: serve}
  ports: [{name: http, port: 80, targetPort: http}]
