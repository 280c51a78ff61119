# The same container as the Helm chart's, whose templates and values give the reasons.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # For the application to finish its streams. The gateway is stopped after it.
      terminationGracePeriodSeconds: 600
      initContainers:
        - name: ptc-gateway
          image: ptc-gateway:0.1.0
          imagePullPolicy: IfNotPresent
          restartPolicy: Always
          args:
            - serve
            - --config=/etc/ptc-gateway/ptc-gateway.toml
            - --listen=127.0.0.1:8787
            - --admin-listen=0.0.0.0:9787
          env:
            - name: PTC_GATEWAY__SERVER__APP
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['app.kubernetes.io/name']
            - name: PTC_GATEWAY__SERVER__FINAL_SCRAPE_WAIT
              value: 35s
            - name: PTC_GATEWAY__HISTORY__FLUSH_TIMEOUT
              value: 45s
            - name: PTC_GATEWAY__HISTORY__URL
              valueFrom:
                secretKeyRef:
                  name: ptc-gateway-history
                  key: url
            - name: PTC_GATEWAY__CONTAINERS__STORE
              valueFrom:
                secretKeyRef:
                  name: ptc-gateway-store
                  key: url
                  optional: true
          ports:
            - name: ptc-admin
              containerPort: 9787
          startupProbe:
            httpGet: {path: /readyz, port: ptc-admin}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: ptc-admin}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: ptc-admin}
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - name: ptc-gateway-settings
              mountPath: /etc/ptc-gateway
              readOnly: true
            # Covers the image's volume, where a history would end with the container.
            - name: ptc-gateway-settings
              mountPath: /var/lib/ptc-gateway
              readOnly: true
      volumes:
        - name: ptc-gateway-settings
          configMap:
            name: ptc-gateway
