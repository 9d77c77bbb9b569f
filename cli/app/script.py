"""The file that Streamlit runs. It is run outside the package, hence the absolute import."""

from mixlife.cli.app.layout import show_app

show_app()
