apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      # Keeps the deleted pod until its exit codes have been read.
      finalizers: [ptc-gateway/smoke]
    spec:
      initContainers:
        - name: stand-in
          image: smoke
          restartPolicy: Always
          command: [stand_in, "127.0.0.1:8080"]
          securityContext: &restricted
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      containers:
        - name: app
          image: smoke
          command: [node, /smoke/app.mjs]
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: NODE_EXTRA_CA_CERTS, value: /authority/ca.crt}
          securityContext: *restricted
          volumeMounts:
            - {name: smoke-app, mountPath: /smoke}
            - {name: smoke-authority, mountPath: /authority}
            - {name: ptc-gateway-settings, mountPath: /etc/ptc-gateway}
      volumes:
        - name: smoke-app
          configMap: {name: smoke-app}
        - name: smoke-authority
          secret:
            secretName: smoke-tls
            items: [{key: ca.crt, path: ca.crt}]
