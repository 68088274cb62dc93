-- One row per document with a 2xx answer.
select * exclude (redirect_to, is_document, is_page) from fetches where is_page
