"""The sweep for slow corners: many short races against LiteRT, on one thread."""
