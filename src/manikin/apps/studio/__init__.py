"""The four jobs in a browser, on Gradio."""
