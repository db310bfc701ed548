# A chapter takes its place and its number from the start of its file name.
format: jb-book
root: chapters/index
parts:
  - caption: Foundations
    chapters:
      - glob: chapters/0[1-5]-*
  - caption: Latent Dirichlet allocation
    chapters:
      - glob: chapters/0[6-9]-*
      - glob: chapters/1[0-2]-*
  - caption: Supervision
    chapters:
      - glob: chapters/1[3-6]-*
  - caption: Relatives
    chapters:
      - glob: chapters/1[7-9]-*
      - glob: chapters/20-*
  - caption: Speed
    chapters:
      - glob: chapters/2[1-2]-*
  - caption: Doing a study
    chapters:
      - glob: chapters/2[3-5]-*
  - caption: Appendices
    chapters:
      - file: chapters/notation
      - file: chapters/identities
      - file: chapters/common-errors
      - file: chapters/glossary
      - file: chapters/bibliography
      - file: chapters/teaching
  - caption: Manual
    chapters:
      - file: chapters/own-corpus
      - file: chapters/seed-words
      - file: chapters/covariates
      - file: chapters/command-line
      - file: chapters/formats
      - file: chapters/languages
      - file: chapters/model-files
      - file: chapters/cluster
      - file: chapters/adding-a-model
      - file: chapters/api
        sections:
          - file: chapters/api-lda
          - file: chapters/api-supervised
          - file: chapters/api-relatives
          - file: chapters/api-corpora
          - file: chapters/api-data
          - file: chapters/api-statistics
          - file: chapters/api-plots
          - file: chapters/api-samplers
      - file: chapters/benchmarks
      - file: chapters/publishing
