apiVersion: v2
name: anomaly
version: 1.0.0
