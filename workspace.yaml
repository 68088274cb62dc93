# The project is the folder in $CRAWL_PIPELINE_PROJECT, or else the current one.
load_from:
  - python_module:
      module_name: crawl_pipeline.definitions
      location_name: crawl-pipeline
