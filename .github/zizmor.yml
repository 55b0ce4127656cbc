rules:
  unpinned-uses:
    config:
      policies:
        # The workflows to paste name this Action by its version tag.
        OWNER/would-deploy: ref-pin
        "*": hash-pin
