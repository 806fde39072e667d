"""Speed and accuracy beside peers, measured in one run. See docs/performance.md."""
