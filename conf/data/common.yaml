title: null
root: null                # a folder or a zip; never written to

format: null              # voc, yolo, coco, labelme or cvat; recognised when null
labels: null              # the one label folder or file to read, if there are several
names: null               # a file of YOLO class names
rename: {}                # old class name to new; merges classes
classes: null             # the classes to keep, in order
unlabelled: leave_out     # or defect_free
size_mismatch: leave_out  # or rescale, or ignore
most_damage: 0.05         # a larger share of damaged files stops the run

split: null               # a CSV file of image,split
resplit: false            # ignore the split that came with the data
shares: [7, 2, 1]         # train, val, test
split_seed: 0
group_pattern: null       # file names with the same match stay on one side
copies: similar           # or exact: only identical files count as copies
folds: null
fold: 0
