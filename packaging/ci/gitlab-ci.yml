# Add to .gitlab-ci.yml, and set the variable VERBCHECK_DEB_URL to where you keep the .deb.
verbcheck:
  image: debian:12
  variables:
    XDG_CACHE_HOME: $CI_PROJECT_DIR/traces
  before_script:
    - apt-get update && apt-get install -y curl
    - curl -fsSL -o /tmp/verbcheck.deb "$VERBCHECK_DEB_URL"
    - apt-get install -y /tmp/verbcheck.deb
  script:
    - verbcheck test scenarios --junit verbcheck.xml
  artifacts:
    when: always
    paths: [traces]
    reports:
      junit: verbcheck.xml
