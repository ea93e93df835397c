"""TFLite's ops and files, against LiteRT."""
