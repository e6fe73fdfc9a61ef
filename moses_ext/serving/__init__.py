"""`serve`: a model behind LibreTranslate's API and mosesserver's XML-RPC."""
