# Grades this repository on each push. Copy it to .github/workflows/, and set OWNER and SUITE.
name: Grade
on: push
permissions:
  contents: read
env:
  SUITE: matchstick # a built-in suite, or a folder
jobs:
  grade:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/grader/.github/actions/setup@main
      - name: Grade
        run: grader run . --suite "$SUITE" --report "html=$RUNNER_TEMP/feedback.html"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: feedback
          path: ${{ runner.temp }}/feedback.html
