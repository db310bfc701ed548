title: Topic Models
author: the topic-models-book authors
copyright: "2027"

# Give the address of the book's repository here, and the pages get buttons that lead to it and
# that open a chapter on Binder or Colab.
repository:
  url: ""
  branch: main
launch_buttons:
  binderhub_url: https://mybinder.org
  notebook_interface: jupyterlab

only_build_toc_files: true
exclude_patterns: [".*"]

execute:
  # A cache would not notice a change to tmlib.
  execute_notebooks: force
  # The AP corpus may not be redistributed, so this chapter is shown with its stored outputs.
  exclude_patterns: ["12-case-study-ap.ipynb"]
  timeout: 600
  show_tb: true

parse:
  myst_enable_extensions: [colon_fence, dollarmath, linkify]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx.ext.viewcode
    - sphinx_exercise
    - sphinx_proof
  local_extensions:
    book_api: _ext
    book_buttons: _ext
    book_chapters: _ext
    book_previews: _ext
    book_screens: _ext
  config:
    language: en
    # The figures are drawn on white.
    html_context: { default_mode: light }
    # MathJax's settings are in _static/formulas.js, which the priority puts before it.
    mathjax_path: https://cdn.jsdelivr.net/npm/mathjax@4.1.3/tex-chtml.js
    mathjax_options: { async: async, priority: 900 }
    myst_update_mathjax: false
    myst_heading_anchors: 3
    myst_linkify_fuzzy_links: false
    nb_merge_streams: true
    # A pattern in _toc.yml may match no file.
    suppress_warnings: [etoc.glob, myst.domains]
    autodoc_default_options: { members: true, inherited-members: true, member-order: bysource }
    autodoc_typehints: none
    napoleon_custom_sections: [[Attributes, params_style]]
    toc_object_entries_show_parents: hide
    default_role: literal
