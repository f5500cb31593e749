rules:
  unpinned-uses:
    config:
      policies:
        # GitHub's actions and our own are taken by tag. Any other must be pinned to a commit.
        actions/*: ref-pin
        org/tfcheck/*: ref-pin
        "*": hash-pin
