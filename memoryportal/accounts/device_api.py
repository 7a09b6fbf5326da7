"""The two routes of `memoryportal login`. They take no token, since the caller has none yet."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from policies.actions import devices
from policies.api.parsing import Input
from policies.api.strict import Choice, StrictInput, Text
from policies.links import absolute
from policies.vocabulary import Surface


class NewDeviceCode(StrictInput):
    name = Text(max_length=100, help_text="Names the token, such as after the machine.")
    surface = Choice(Surface.choices, default=Surface.CLI.value)


class DeviceCodesSerializer(serializers.Serializer[Any]):
    device_code = serializers.CharField(help_text="Keep it secret, and poll with it.")
    user_code = serializers.CharField(help_text="Show it to the user.")
    verification_url = serializers.URLField()
    verification_url_complete = serializers.URLField(help_text="With the user code filled in.")
    expires_in = serializers.IntegerField(help_text="Seconds.")
    interval = serializers.IntegerField(help_text="Seconds to wait between polls.")


class DevicePoll(Input):
    device_code = Text(max_length=200)


class DeviceTokenSerializer(serializers.Serializer[Any]):
    token = serializers.CharField(help_text="The secret. It is given only this once.")
    user = serializers.CharField()
    surface = serializers.CharField()
    expires_at = serializers.DateTimeField()


class OpenEndpoint(APIView):
    authentication_classes = ()
    permission_classes = ()


class DeviceCodes(OpenEndpoint):
    @extend_schema(request=NewDeviceCode, responses=DeviceCodesSerializer)
    def post(self, request: Request) -> Response:
        """Start signing in a terminal: get a code for its user to approve in the browser."""
        address = request.META.get("REMOTE_ADDR", "")
        codes = devices.request_codes(address=address, **NewDeviceCode.read(request.data))
        url = absolute(reverse("device-approval"))
        reply = vars(codes) | {
            "verification_url": url,
            "verification_url_complete": f"{url}?code={codes.user_code}",
            "expires_in": devices.LIFETIME.total_seconds(),
            "interval": devices.POLL_SECONDS,
        }
        return Response(DeviceCodesSerializer(reply).data)


class DeviceToken(OpenEndpoint):
    @extend_schema(request=DevicePoll, responses=DeviceTokenSerializer)
    def post(self, request: Request) -> Response:
        """Pick up the token. Else 400: authorization_pending, access_denied or expired_token."""
        token, key = devices.exchange_for_token(**DevicePoll.read(request.data))
        reply = vars(token) | {"token": key, "user": token.user.username}
        return Response(DeviceTokenSerializer(reply).data)
