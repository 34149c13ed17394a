title: Estimation of distribution algorithms
author: The edalib contributors
copyright: "2027"
only_build_toc_files: false  # the pages of algorithms and of the API are reached by their indexes
exclude_patterns: [_generated, builder, packs]

# With the address of a GitHub repository here, each chapter gets links to Binder and Colab.
repository:
  url: ""
  branch: main

execute:
  execute_notebooks: "off"  # book/build.py runs them with papermill

bibtex_bibfiles:
  - references.bib

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx.ext.viewcode
    - sphinx_exercise
    - sphinx_proof
  local_extensions:
    builder.extension: book
  config:
    bibtex_reference_style: author_year
    nb_output_stderr: remove-warn  # a warning in a notebook fails the build
    nb_merge_streams: true
    nb_render_markdown_format: myst  # findings are prose, and may hold mathematics
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    myst_heading_anchors: 3
    autodoc_typehints: none
    autodoc_member_order: bysource
    default_role: code
    napoleon_custom_sections: [[Attributes, params_style]]  # so that names can share an entry
    napoleon_use_param: false
    # MathJax 3.2.2 is served from the book, so no page makes an outside request.
    mathjax_path: tex-svg-full.js
    html_scaled_image_link: false  # book.js enlarges a figure
    html_show_search_summary: false  # search.js makes them
    copybutton_prompt_text: '>>> |\.\.\. |\$ '
    copybutton_prompt_is_regexp: true
    toc_object_entries: false
    maximum_signature_line_length: 100
    html_context: {default_mode: auto}  # the theme logs an error without it
    html_theme_options:
      use_download_button: true
      search_bar_text: Search the book
      navbar_persistent: []  # or the parent theme adds a second search box and a second menu button
