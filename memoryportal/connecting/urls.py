from django.urls import path

from memoryportal.connecting import api
from memoryportal.connecting.approval import DeviceApproval

urlpatterns = [
    path("api/v1/device/codes", api.DeviceCodes.as_view()),
    path("api/v1/device/token", api.DeviceToken.as_view()),
    path("login/device", DeviceApproval.as_view()),
]
