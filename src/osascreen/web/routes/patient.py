"""The one-patient form."""

from typing import Annotated

from fastapi import APIRouter, Body, UploadFile
from pydantic import StringConstraints
from starlette.responses import HTMLResponse, Response

from osascreen.reports import screening_patients
from osascreen.web.downloads import screening_file
from osascreen.web.patient.visit import Kind
from osascreen.web.routes.common import TheDesk, html
from osascreen.web.views import patient_view

router = APIRouter(prefix="/page/patient", include_in_schema=False)

Answers = Annotated[dict[str, Annotated[str, StringConstraints(max_length=200)]], Body()]


@router.post("/result")
def result(answers: Answers, desk: TheDesk) -> HTMLResponse:
    screening, faults = desk.visit.screen(answers)
    return html("patient/answer.html", faults=faults, **patient_view(screening, 0))


@router.post("/report")
def report(answers: Answers, desk: TheDesk) -> HTMLResponse:
    return HTMLResponse(screening_patients.render(desk.visit.screen(answers)[0], [0]))


@router.post("/fhir")
def fhir(answers: Answers, desk: TheDesk) -> Response:
    return screening_file(desk.visit.screen(answers)[0], "fhir", desk.settings.folder)


@router.post("/images/{kind}")
def add_image(kind: Kind, image: UploadFile, desk: TheDesk) -> HTMLResponse:
    return html("patient/crop.html", kind=kind, cropped=desk.visit.add(kind, image))


@router.delete("/images/{kind}", status_code=204)
def remove_image(kind: Kind, desk: TheDesk) -> None:
    desk.visit.remove(kind)


@router.delete("", status_code=204)
def next_patient(desk: TheDesk) -> None:
    desk.next_patient()
