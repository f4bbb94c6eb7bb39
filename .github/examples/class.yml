# Grades a class in shards. Copy it to .github/workflows/ in a private staff repository, and set
# OWNER and the variables.
name: Grade the class
on: workflow_dispatch
permissions:
  contents: read
env:
  SUITE: matchstick # a built-in suite, or a folder
  CLASS: submissions # a folder, or the course site's zip
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/grader/.github/actions/setup@main
      - name: Grade one shard
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: grader batch "$CLASS" --suite "$SUITE" --shard "$SHARD/$SHARDS" --out "parts/shard-$SHARD"
      # An artifact drops hidden files, and refuses a name with a colon in it. Students have both.
      - if: always()
        env:
          SHARD: ${{ matrix.shard }}
        run: tar --create --file "shard-$SHARD.tar" "parts/shard-$SHARD"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.tar
  merge:
    needs: shard
    # A grader error fails its shard, and the merged gradebook flags that student.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/grader/.github/actions/setup@main
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
      - name: Merge
        run: |
          for shard in shard-*.tar; do tar --extract --file "$shard"; done
          grader merge parts/shard-* --out graded
      - if: always()
        run: tar --create --gzip --file graded.tar.gz graded
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: graded
          path: graded.tar.gz
