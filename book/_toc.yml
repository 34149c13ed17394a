format: jb-book
root: index
parts:
  - caption: Start here
    numbered: true
    chapters:
      - glob: chapters/introduction/*
  - caption: Explore and look up
    chapters:
      - file: explorer
      - file: manual/catalogue
      - file: scoreboard
      - file: get_the_code
  - caption: Linkage
    numbered: true
    chapters:
      - glob: chapters/linkage/*
  - caption: Gaussian models
    numbered: true
    chapters:
      - glob: chapters/gaussian/*
  - caption: Copulas
    numbered: true
    chapters:
      - glob: chapters/copula/*
  - caption: Theory and hybrids
    numbered: true
    chapters:
      - glob: chapters/hybrids/*
  - caption: The wider field, and machine learning
    numbered: true
    chapters:
      - glob: chapters/learning/*
  - caption: Where EDAs stand today
    numbered: true
    chapters:
      - glob: chapters/today/*
  - caption: The course
    chapters:
      - file: syllabus
  - caption: Manual
    chapters:
      - file: manual/quick_start
      - file: manual/real_problems
      - file: manual/simulations
      - file: manual/objectives
      - file: manual/studies
      - file: manual/interpretation
      - file: manual/long_runs
      - file: manual/scikit_learn
      - file: manual/your_own_algorithm
      - file: manual/a_paper
      - file: manual/reproducing
      - file: manual/benchmark_files
  - caption: Manual of the families
    chapters:
      - file: manual/reals
      - file: manual/copulas
      - file: manual/strings
      - file: manual/hybrids
      - file: manual/programs
      - file: manual/learning_tasks
  - caption: Reference
    chapters:
      - file: manual/speed
      - file: manual/api
      - file: glossary
      - file: references
