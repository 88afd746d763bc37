"""A program: a compressed DICOM file on standard input, its first frame as NumPy on output."""

import sys
from io import BytesIO

import numpy as np
from pydicom import dcmread
from pydicom.pixels.utils import pixel_array

if __name__ == "__main__":
    frame = BytesIO()
    np.save(frame, pixel_array(dcmread(BytesIO(sys.stdin.buffer.read())), index=0))
    sys.stdout.buffer.write(frame.getvalue())
