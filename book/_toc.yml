format: jb-book
root: index
parts:
  - caption: Chapters
    numbered: 1
    chapters:
      - glob: chapters/*
  - caption: Reference
    chapters:
      - file: playground
      - file: reference/bibliography
