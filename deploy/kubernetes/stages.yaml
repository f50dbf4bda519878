apiVersion: apps/v1
kind: Deployment
metadata: {name: unbarb-classify}
spec:
  selector:
    matchLabels: {app: unbarb, stage: classify}
  template:
    metadata:
      labels: {app: unbarb, stage: classify}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9100"}
    spec:
      containers:
        - name: unbarb
          args: [classify, --metrics, "0.0.0.0:9100"]
          ports: [{name: http, containerPort: 9100}]
          readinessProbe:
            httpGet: {path: /readyz, port: http}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unbarb-neutralize}
spec:
  selector:
    matchLabels: {app: unbarb, stage: neutralize}
  template:
    metadata:
      labels: {app: unbarb, stage: neutralize}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9100"}
    spec:
      containers:
        - name: unbarb
          args: [neutralize, --metrics, "0.0.0.0:9100"]
          env:
            - name: UNBARB_REVIEW
              valueFrom:
                secretKeyRef: {name: unbarb-review, key: url, optional: true}
          ports: [{name: http, containerPort: 9100}]
          readinessProbe:
            httpGet: {path: /readyz, port: http}
