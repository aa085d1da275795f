"""Where each trainer or labeling tool expects its files. A new layout is a file here, and a line in `LAYOUTS`."""

from mqc.export.layouts import coco, dpa, fsnet, hfan, isomer, lims, matnet, plain, samba, tmo, transflow, yolo

LAYOUTS = {
    "lims": lims.LAYOUT,
    "tmo": tmo.LAYOUT,
    "transflow": transflow.LAYOUT,
    "fsnet": fsnet.LAYOUT,
    "matnet": matnet.LAYOUT,
    "hfan": hfan.LAYOUT,
    "dpa": dpa.LAYOUT,
    "samba": samba.LAYOUT,
    "isomer": isomer.LAYOUT,
    "coco": coco.LAYOUT,
    "yolo": yolo.LAYOUT,
    "plain": plain.LAYOUT,
}
