from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memoryportal.mcp import registry
from policies.api.base import Endpoint

NAMES = inline_serializer("Tools", {"tools": serializers.ListField(child=serializers.CharField())})


class OfferedTools(Endpoint):
    @extend_schema(responses=NAMES)
    def get(self, request: Request) -> Response:
        """The names of the MCP tools that this token is offered, for the stdio server to list."""
        return Response({"tools": [tool.name for tool in registry.offered_to(self.actor)]})
