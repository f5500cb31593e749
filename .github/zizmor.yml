rules:
  unpinned-uses:
    config:
      policies:
        # GitHub's own actions are taken by tag. Any other must be pinned to a commit.
        actions/*: ref-pin
        "*": hash-pin
