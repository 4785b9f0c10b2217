"""Table files as bytes."""

import io

import openpyxl


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(book.save)
