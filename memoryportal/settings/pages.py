"""How forms and tables are drawn."""

FORM_RENDERER = "policies.forms.rendering.Renderer"
DJANGO_TABLES2_TEMPLATE = "components/table.html"
FILTERS_EMPTY_CHOICE_LABEL = "Any"
