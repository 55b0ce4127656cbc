apiVersion: v2
name: settlement
version: 1.0.0
