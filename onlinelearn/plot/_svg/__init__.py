"""The renderer for web pages and widgets: a `Chart` becomes JSON, which the scripts draw as SVG."""
