"""JSON, XML, URLs and variants, and the paths into them."""
