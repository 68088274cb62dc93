# The project is the folder in $CRAWL_PIPELINE_PROJECT, or else the current one.
# To see the runs of `crawl-pipeline run`, set $DAGSTER_HOME to the project's .dagster folder.
load_from:
  - python_module:
      module_name: crawl_pipeline.definitions
      location_name: crawl-pipeline
