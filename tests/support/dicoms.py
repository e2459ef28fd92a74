"""Made-up DICOM files."""

from pydicom import Dataset, uid


def dataset(values, kind="MONOCHROME2", bits=None, **tags):
    header = Dataset()
    header.SOPClassUID, header.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2.3"
    header.set_pixel_data(values, kind, bits or 8 * values.itemsize, generate_instance_uid=False)
    for name, value in tags.items():
        setattr(header, name, value)
    return header


def saved(path, header):
    header.save_as(path, enforce_file_format=True)
    return path
