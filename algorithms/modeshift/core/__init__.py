"""The model interface, the model file and the plugin contract."""
