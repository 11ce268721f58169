# Copy to .github/workflows/verbcheck.yml, and set the repository variable VERBCHECK_DEB_URL to where you keep the .deb.
name: verbcheck
on: [push, pull_request]
jobs:
  scenarios:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      VERBCHECK_DEB_URL: ${{ vars.VERBCHECK_DEB_URL }}
      XDG_CACHE_HOME: /tmp/traces
    steps:
      - uses: actions/checkout@v4
      - name: Install verbcheck
        run: |
          apt-get update && apt-get install -y curl
          curl -fsSL -o /tmp/verbcheck.deb "$VERBCHECK_DEB_URL"
          apt-get install -y /tmp/verbcheck.deb
      - run: verbcheck test scenarios --junit /tmp/verbcheck.xml
      - name: Keep the results, and the traces that `verbcheck replay` takes
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: verbcheck
          path: |
            /tmp/verbcheck.xml
            /tmp/traces
